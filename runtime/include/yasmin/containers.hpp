// Part of yasmin.hpp: the standard containers, with their elements on a heap.
#ifndef YASMIN_CONTAINERS_HPP
#define YASMIN_CONTAINERS_HPP

#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "allocator.hpp"

namespace yasmin {
inline namespace v0 {

template <class Char, class Traits = std::char_traits<Char>>
using basic_string = std::basic_string<Char, Traits, Allocator<Char>>;
using string = basic_string<char>;
using wstring = basic_string<wchar_t>;

template <class T>
using vector = std::vector<T, Allocator<T>>;
template <class T>
using deque = std::deque<T, Allocator<T>>;
template <class T>
using list = std::list<T, Allocator<T>>;
template <class T>
using forward_list = std::forward_list<T, Allocator<T>>;

template <class Key, class Less = std::less<Key>>
using set = std::set<Key, Less, Allocator<Key>>;
template <class Key, class Less = std::less<Key>>
using multiset = std::multiset<Key, Less, Allocator<Key>>;
template <class Key, class T, class Less = std::less<Key>>
using map = std::map<Key, T, Less, Allocator<std::pair<const Key, T>>>;
template <class Key, class T, class Less = std::less<Key>>
using multimap = std::multimap<Key, T, Less, Allocator<std::pair<const Key, T>>>;

template <class Key, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
using unordered_set = std::unordered_set<Key, Hash, Equal, Allocator<Key>>;
template <class Key, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
using unordered_multiset = std::unordered_multiset<Key, Hash, Equal, Allocator<Key>>;
template <class Key, class T, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
using unordered_map = std::unordered_map<Key, T, Hash, Equal, Allocator<std::pair<const Key, T>>>;
template <class Key, class T, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
using unordered_multimap = std::unordered_multimap<Key, T, Hash, Equal, Allocator<std::pair<const Key, T>>>;

namespace detail {

/// Without noexcept, so that libstdc++ stores each key's hash as it does for std::string.
template <class Char>
struct StringHash {
    std::size_t operator()(const basic_string<Char>& text) const {
        return std::hash<std::basic_string_view<Char>>()(text);
    }
};

} // namespace detail

} // namespace v0
} // namespace yasmin

// One for each character type, since a partial one would be ambiguous with that of newer libraries.
template <>
struct std::hash<yasmin::basic_string<char>> : yasmin::detail::StringHash<char> {};
template <>
struct std::hash<yasmin::basic_string<wchar_t>> : yasmin::detail::StringHash<wchar_t> {};
template <>
struct std::hash<yasmin::basic_string<char16_t>> : yasmin::detail::StringHash<char16_t> {};
template <>
struct std::hash<yasmin::basic_string<char32_t>> : yasmin::detail::StringHash<char32_t> {};
#ifdef __cpp_lib_char8_t
template <>
struct std::hash<yasmin::basic_string<char8_t>> : yasmin::detail::StringHash<char8_t> {};
#endif

#endif
