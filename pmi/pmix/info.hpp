// Reading and writing the library's lists of attributes.
#pragma once

#include <pmix_server.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace yasmin::pmi::pmix {

/// Throws an Error unless the call succeeded.
void require(pmix_status_t status, std::string_view what);

class InfoList {
public:
    InfoList() = default;
    InfoList(const InfoList&) = delete;
    ~InfoList();

    /// `type` says what `value` points to.
    InfoList& add(const char* key, const void* value, pmix_data_type_t type);
    InfoList& text(const char* key, const std::string& value) { return add(key, value.c_str(), PMIX_STRING); }
    InfoList& flag(const char* key, bool value) { return add(key, &value, PMIX_BOOL); }
    InfoList& u16(const char* key, std::uint16_t value) { return add(key, &value, PMIX_UINT16); }
    InfoList& u32(const char* key, std::uint32_t value) { return add(key, &value, PMIX_UINT32); }
    InfoList& rank(const char* key, pmix_rank_t value) { return add(key, &value, PMIX_PROC_RANK); }
    InfoList& nested(const char* key, InfoList& items);

    /// Call it once, when the list is complete.
    std::span<pmix_info_t> finish();

private:
    void* list_ = PMIx_Info_list_start();
    pmix_data_array_t array_{};
};

using Infos = std::span<const pmix_info_t>;

/// Null if the key is absent.
const pmix_value_t* find(Infos infos, std::string_view key);

/// Empty if the key is absent or holds no text.
std::string find_text(Infos infos, std::string_view key);

/// A value of any type as bytes. Nothing if the library cannot pack it.
std::optional<std::string> pack(const pmix_value_t& value);
/// The caller destructs `value`.
bool unpack(std::string bytes, pmix_value_t& value);

} // namespace yasmin::pmi::pmix
