#include "launcher/connect/ssh/known_hosts.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "launcher/connect/ssh/libssh.hpp"
#include "launcher/connect/ssh/pattern.hpp"

namespace yasmin::connect {
namespace {

/// One context serves a whole search: setting one up takes several times as long as a hash does.
Owned<HMAC_CTX*> make_hasher() {
    const Libssh& lib = libssh();
    Owned<HMAC_CTX*> hasher(lib.HMAC_CTX_new());
    if (!hasher || !lib.HMAC_Init_ex(hasher.get(), "", 0, lib.EVP_sha1(), nullptr)) return nullptr;
    return hasher;
}

/// `hashed` is |1|SALT|HMAC-SHA1(SALT, NAME), with both parts in base64.
bool matches_hashed(std::string_view name, std::string_view hashed, Owned<HMAC_CTX*>& hasher) {
    constexpr int kBytes = 20, kEncoded = 28;
    const auto parts = split(hashed, "|");
    if (parts.size() != 3 || parts[0] != "1" || parts[1].size() != kEncoded) return false;
    const auto bytes = [](std::string_view text) {
        return reinterpret_cast<const unsigned char*>(text.data());
    };
    const Libssh& lib = libssh();
    unsigned char salt[kEncoded], hash[kBytes], encoded[kEncoded + 1];
    if (!hasher) hasher = make_hasher();
    return hasher && lib.EVP_DecodeBlock(salt, bytes(parts[1]), kEncoded) > 0 &&
           lib.HMAC_Init_ex(hasher.get(), salt, kBytes, nullptr, nullptr) &&
           lib.HMAC_Update(hasher.get(), bytes(name), name.size()) &&
           lib.HMAC_Final(hasher.get(), hash, nullptr) &&
           lib.EVP_EncodeBlock(encoded, hash, kBytes) == kEncoded &&
           parts[2] == reinterpret_cast<char*>(encoded);
}

bool names_host(std::string_view hosts, std::string_view name, Owned<HMAC_CTX*>& hasher) {
    return hosts.starts_with('|') ? matches_hashed(name, hosts, hasher)
                                  : matches_list(name, split(lowercase(hosts), ","));
}

std::string_view take_word(std::string_view& line) {
    line = trimmed(line);
    const std::string_view word = line.substr(0, line.find_first_of(kBlanks));
    line.remove_prefix(word.size());
    return word;
}

} // namespace

std::vector<KnownKey> KnownHosts::find(const std::string& name, const std::vector<std::string>& files) {
    std::vector<KnownKey> keys;
    Owned<HMAC_CTX*> hasher;
    for (const std::string& file : files) {
        const std::string& text = contents(file);
        for (std::string_view line : split(text, "\n")) {
            std::string_view hosts = take_word(line);
            const bool revoked = hosts == "@revoked";
            if (revoked) hosts = take_word(line);
            if (hosts.starts_with('#') || hosts.starts_with('@') || !names_host(hosts, name, hasher))
                continue;
            const auto number = 1 + std::count(text.data(), line.data(), '\n');
            const std::string_view type = take_word(line);
            keys.push_back({std::string(type), std::string(take_word(line)),
                            file + ":" + std::to_string(number), revoked});
        }
    }
    return keys;
}

const std::string& KnownHosts::contents(const std::string& file) {
    const std::scoped_lock lock(mutex_);
    if (!contents_.contains(file)) contents_[file] = ::access(file.c_str(), R_OK) == 0 ? read_file(file) : "";
    return contents_[file];
}

} // namespace yasmin::connect
