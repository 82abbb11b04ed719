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

} // namespace yasmin::pmi::pmix
