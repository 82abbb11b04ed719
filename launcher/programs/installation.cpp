#include "launcher/programs/installation.hpp"

#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin {

std::string own_yrun() {
    const std::string self = own_executable();
    return base_name(self) == "yasmin" ? self.substr(0, self.rfind('/')) + "/yrun" : self;
}

std::string installed(std::string_view file) {
    const std::string self = own_executable(), folder = self.substr(0, self.rfind('/'));
    return folder.substr(0, folder.rfind('/')).append("/").append(file);
}

} // namespace yasmin
