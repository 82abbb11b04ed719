#include "launcher/output/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.hpp"

namespace yasmin::output {

std::string expand_pattern(std::string_view pattern, const PatternValues& values) {
    std::string path;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        const char code = pattern[i] == '%' && i + 1 < pattern.size() ? pattern[i + 1] : '\0';
        switch (code) {
            case 'r': path += values.rank; break;
            case 'h': path += values.host; break;
            case 'j': path += values.job; break;
            case '%': path += '%'; break;
            default: path += pattern[i]; continue;
        }
        ++i;
    }
    return path;
}

bool is_per_rank(std::string_view pattern) {
    return expand_pattern(pattern, {.rank = "0"}) != expand_pattern(pattern, {.rank = "1"});
}

Fd create_file(const std::string& path, bool append, std::vector<std::string>* created) {
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | (append ? 0 : O_TRUNC);
    const auto create = [&] {
        Fd file(::open(path.c_str(), flags | O_EXCL, 0666));
        if (file && created) created->push_back(path);
        return file || errno != EEXIST ? std::move(file) : Fd(::open(path.c_str(), flags, 0666));
    };
    Fd file = create();
    if (!file && errno == ENOENT) {
        for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;) {
            const std::string folder = path.substr(0, slash);
            const bool is_new = ::mkdir(folder.c_str(), 0777) == 0;
            if (!is_new && errno != EEXIST) fail_errno("cannot create " + folder);
            if (is_new && created) created->push_back(folder);
        }
        file = create();
    }
    if (!file) fail_errno("cannot create " + path);
    return file;
}

} // namespace yasmin::output
