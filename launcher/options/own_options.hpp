// yrun's options under their own names: what each sets, and the help.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "launcher/options/options.hpp"

namespace CLI {
class App;
}

namespace yasmin {

using Words = std::vector<std::string>;

/// From "n" to "-n", and from "ranks" to "--ranks".
inline std::string with_dashes(const std::string& name) { return (name.size() == 1 ? "-" : "--") + name; }

/// Options that can be a program's own go to the last of `options.programs`, if it is not the first.
class OwnOptions {
public:
    /// `options.programs` must not be empty.
    explicit OwnOptions(Options& options);
    ~OwnOptions();

    /// How many values the option takes, by its name without dashes. Nothing if it is not ours.
    std::optional<int> arity(const std::string& name) const;

    /// Takes whole options, such as {"--ranks", "4", "--label"}. Throws an Error for a bad value.
    void apply(Words words);

    /// What is applied from here on overrides what came before, where it would else be added to it.
    void start_layer();

private:
    void declare_hosts();
    void declare_placement();
    void declare_environment();
    void declare_streams();
    void declare_failure_handling();
    void declare_the_rest();
    void declare_unlisted();

    template <class Setter>
    void value(const char* names, const char* kind, const char* help, Setter set);
    void flag(const char* names, const char* help, bool& setting);

    ProgramOptions& program() { return options_.programs.back(); }
    bool in_first_program() const { return options_.programs.size() == 1; }
    HostChoice& hosts() { return in_first_program() ? options_.hosts : program().hosts; }

    Options& options_;
    std::unique_ptr<CLI::App> app_;
    const char* group_ = "";
    std::size_t ssh_options_in_layer_ = 0;
};

} // namespace yasmin
