#pragma once

namespace yasmin {

/// A library that is loaded while the program runs, and stays. A table of its functions derives from this,
/// with a YASMIN_LOADED member for each. Making one throws an Error if the library or a function is missing.
class SharedLibrary {
protected:
    explicit SharedLibrary(const char* file);
    void* find(const char* function) const;
    /// Null if the library lacks it.
    void* find_optional(const char* function) const;

private:
    const char* file_;
    void* handle_;
};

#define YASMIN_LOADED(name) YASMIN_LOADED_AS(name, name)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define YASMIN_LOADED_AS(member, name) \
    decltype(&::name) member = reinterpret_cast<decltype(&::name)>(find(#name));
// NOLINTEND(bugprone-macro-parentheses)

} // namespace yasmin
