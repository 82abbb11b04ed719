#include "pmi/pmix/info.hpp"

#include <pmix.h>

#include "base/error.hpp"

namespace yasmin::pmi::pmix {

void require(pmix_status_t status, std::string_view what) {
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return;
    fail("{}: {}", what, PMIx_Error_string(status));
}

InfoList::~InfoList() {
    if (array_.array) PMIx_Data_array_destruct(&array_);
    PMIx_Info_list_release(list_);
}

InfoList& InfoList::add(const char* key, const void* value, pmix_data_type_t type) {
    require(PMIx_Info_list_add(list_, key, value, type), key);
    return *this;
}

InfoList& InfoList::nested(const char* key, InfoList& items) {
    items.finish();
    return add(key, &items.array_, PMIX_DATA_ARRAY);
}

std::span<pmix_info_t> InfoList::finish() {
    require(PMIx_Info_list_convert(list_, &array_), "cannot list attributes");
    return {static_cast<pmix_info_t*>(array_.array), array_.size};
}

const pmix_value_t* find(Infos infos, std::string_view key) {
    for (const pmix_info_t& info : infos) {
        if (key == info.key) return &info.value;
    }
    return nullptr;
}

std::string find_text(Infos infos, std::string_view key) {
    const pmix_value_t* value = find(infos, key);
    return value && value->type == PMIX_STRING && value->data.string ? value->data.string : "";
}

std::optional<std::string> pack(const pmix_value_t& value) {
    pmix_data_buffer_t buffer{};
    const pmix_status_t status =
        PMIx_Data_pack(nullptr, &buffer, const_cast<pmix_value_t*>(&value), 1, PMIX_VALUE);
    std::string bytes(buffer.base_ptr, buffer.base_ptr + buffer.bytes_used);
    std::free(buffer.base_ptr);
    if (status != PMIX_SUCCESS) return std::nullopt;
    return bytes;
}

bool unpack(std::string bytes, pmix_value_t& value) {
    pmix_data_buffer_t buffer{};
    pmix_byte_object_t payload{bytes.data(), bytes.size()};
    std::int32_t count = 1;
    const bool unpacked = PMIx_Data_embed(&buffer, &payload) == PMIX_SUCCESS &&
                          PMIx_Data_unpack(nullptr, &buffer, &value, &count, PMIX_VALUE) == PMIX_SUCCESS;
    std::free(buffer.base_ptr);
    return unpacked;
}

} // namespace yasmin::pmi::pmix
