// Each function here turns one of the library's calls into a Request, and the Answer into its callback.

#include "pmi/pmix/upcalls.hpp"

#include <algorithm>
#include <memory>

#include "base/wire.hpp"
#include "pmi/pmix/info.hpp"

namespace yasmin::pmi::pmix {
namespace {

Upcalls up;

/// For a process that the library has admitted, and which is therefore ours.
RankId client(const pmix_proc_t* proc) { return up.namespaces->to_rank(*proc).value_or(RankId{}); }

std::vector<std::string> strings(char** list) {
    std::vector<std::string> items;
    for (; list && *list; ++list) items.emplace_back(*list);
    return items;
}

OnAnswer status_to(pmix_op_cbfunc_t done, void* context, pmix_status_t failure = PMIX_ERROR) {
    return [=](const Answer& answer) { done(answer.ok ? PMIX_SUCCESS : failure, context); };
}

OnAnswer data_to(pmix_modex_cbfunc_t done, void* context) {
    return [=](const Answer& answer) {
        auto* data = new std::string(answer.ok ? answer.data : "");
        done(
            answer.ok ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, data->empty() ? nullptr : data->data(),
            data->size(), context, [](void* copy) { delete static_cast<std::string*>(copy); }, data);
    };
}

pmix_status_t enter_fence(FenceKey key, std::span<const pmix_proc_t> procs, std::string data, OnAnswer done) {
    Fence fence{std::move(key), std::move(data)};
    for (const pmix_proc_t& proc : procs) {
        const std::optional<RankId> member = up.namespaces->to_rank(proc);
        if (!member) return PMIX_ERR_NOT_SUPPORTED;
        fence.key.members.push_back(*member);
    }
    std::sort(fence.key.members.begin(), fence.key.members.end());
    up.ask(std::move(fence), std::move(done));
    return PMIX_SUCCESS;
}

pmix_status_t on_connected(const pmix_proc_t* proc, void*, pmix_op_cbfunc_t, void*) {
    up.joined(client(proc));
    return PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t on_finalized(const pmix_proc_t* proc, void*, pmix_op_cbfunc_t done, void* context) {
    up.finalized(client(proc), status_to(done, context));
    return PMIX_SUCCESS;
}

/// The client is left waiting for the signal that ends the job.
pmix_status_t on_abort(const pmix_proc_t* proc, void*, int status, const char* reason, pmix_proc_t*, size_t,
                       pmix_op_cbfunc_t, void*) {
    const bool has_reason = reason && std::string_view(reason) != "N/A"; // Open MPI's word for none
    up.ask(abort_by(client(proc), status, has_reason ? reason : ""), {});
    return PMIX_SUCCESS;
}

pmix_status_t on_fence(const pmix_proc_t* procs, size_t count, const pmix_info_t*, size_t, char* data,
                       size_t size, pmix_modex_cbfunc_t done, void* context) {
    return enter_fence({FenceKey::Kind::kPmix}, {procs, count}, {data, data + size}, data_to(done, context));
}

template <FenceKey::Kind kKind>
pmix_status_t on_connection_change(const pmix_proc_t* procs, size_t count, const pmix_info_t*, size_t,
                                   pmix_op_cbfunc_t done, void* context) {
    return enter_fence({kKind}, {procs, count}, {}, status_to(done, context));
}

/// Groups are what Open MPI 5 makes communicators of sessions from. Each needs a number that no other
/// has: every host offers one that it never offers again, and the highest is taken.
pmix_status_t on_group(pmix_group_operation_t operation, char* name, const pmix_proc_t* procs, size_t count,
                       const pmix_info_t* infos, size_t info_count, pmix_info_cbfunc_t done, void* context) {
    // Given any other answer for a group within one host, PMIx 5.0 asks again, and then frees its record
    // twice.
    if (operation != PMIX_GROUP_CONSTRUCT && find({infos, info_count}, PMIX_GROUP_LOCAL_ONLY))
        return PMIX_OPERATION_SUCCEEDED;
    static std::uint32_t offers = 0;
    const pmix_value_t* given = find({infos, info_count}, PMIX_GROUP_ENDPT_DATA);
    const std::string offer =
        wire::encode(std::pair(std::uint64_t(up.namespaces->host()) << 32 | ++offers,
                               given ? std::string(given->data.bo.bytes, given->data.bo.size) : ""));
    const auto kind =
        operation == PMIX_GROUP_CONSTRUCT ? FenceKey::Kind::kConnect : FenceKey::Kind::kDisconnect;
    const std::vector<pmix_proc_t> members(procs, procs + count);
    return enter_fence({kind, {}, name}, {procs, count}, offer, [=](const Answer& answer) {
        std::size_t number = 0;
        std::string addresses;
        for (wire::Reader reader(answer.data); !reader.rest().empty();) {
            std::pair<std::size_t, std::string> part;
            reader(part);
            number = std::max(number, part.first);
            addresses += part.second;
        }
        auto* results = new InfoList;
        results->add(PMIX_GROUP_CONTEXT_ID, &number, PMIX_SIZE);
        const pmix_data_array_t array{PMIX_PROC, members.size(), const_cast<pmix_proc_t*>(members.data())};
        results->add(PMIX_GROUP_MEMBERSHIP, &array, PMIX_DATA_ARRAY);
        const pmix_byte_object_t bytes{addresses.data(), addresses.size()};
        if (bytes.size) results->add(PMIX_GROUP_ENDPT_DATA, &bytes, PMIX_BYTE_OBJECT);
        const auto list = results->finish();
        const auto release = [](void* owned) { delete static_cast<InfoList*>(owned); };
        done(PMIX_SUCCESS, list.data(), list.size(), context, release, results);
    });
}

pmix_status_t on_fetch(const pmix_proc_t* proc, const pmix_info_t*, size_t, pmix_modex_cbfunc_t done,
                       void* context) {
    const std::optional<RankId> owner = up.namespaces->to_rank(*proc);
    if (!owner) return PMIX_ERR_NOT_FOUND;
    up.ask(Fetch{*owner}, data_to(done, context));
    return PMIX_SUCCESS;
}

// MPI libraries publish, look up and withdraw one name at a time, and nothing more is offered.

pmix_status_t on_publish(const pmix_proc_t*, const pmix_info_t* list, size_t count, pmix_op_cbfunc_t done,
                         void* context) {
    const Infos infos(list, count);
    const auto is_data = [](const pmix_info_t& info) {
        return !std::string_view(info.key).starts_with("pmix.");
    };
    if (std::count_if(infos.begin(), infos.end(), is_data) != 1) return PMIX_ERR_NOT_SUPPORTED;
    const pmix_info_t& item = *std::find_if(infos.begin(), infos.end(), is_data);
    const std::optional<std::string> value = pack(item.value);
    if (!value) return PMIX_ERR_PACK_FAILURE;

    const pmix_value_t* persistence = find(infos, PMIX_PERSISTENCE);
    const bool read_once = persistence && persistence->data.persist == PMIX_PERSIST_FIRST_READ;
    up.ask(Publish{item.key, *value, read_once}, status_to(done, context, PMIX_ERR_DUPLICATE_KEY));
    return PMIX_SUCCESS;
}

pmix_status_t on_lookup(const pmix_proc_t* proc, char** keys, const pmix_info_t* infos, size_t count,
                        pmix_lookup_cbfunc_t done, void* context) {
    const std::vector<std::string> names = strings(keys);
    if (names.size() != 1) return PMIX_ERR_NOT_SUPPORTED;
    const bool wait = find({infos, count}, PMIX_WAIT) != nullptr;
    up.ask(Lookup{names[0], wait}, [=, asker = *proc](const Answer& answer) {
        pmix_pdata_t found{.proc = asker};
        if (!answer.ok || !unpack(answer.data, found.value))
            return done(PMIX_ERR_NOT_FOUND, nullptr, 0, context);
        names[0].copy(found.key, PMIX_MAX_KEYLEN);
        done(PMIX_SUCCESS, &found, 1, context);
        PMIx_Value_destruct(&found.value);
    });
    return PMIX_SUCCESS;
}

pmix_status_t on_unpublish(const pmix_proc_t*, char** keys, const pmix_info_t*, size_t, pmix_op_cbfunc_t done,
                           void* context) {
    const std::vector<std::string> names = strings(keys);
    if (names.size() != 1) return PMIX_ERR_NOT_SUPPORTED;
    up.ask(Unpublish{names[0]}, status_to(done, context, PMIX_ERR_NOT_FOUND));
    return PMIX_SUCCESS;
}

SpawnedProgram read_program(const pmix_app_t& app, Infos of_job) {
    const auto setting = [&](const char* key) {
        const std::string own = find_text({app.info, app.ninfo}, key);
        return own.empty() ? find_text(of_job, key) : own;
    };
    SpawnedProgram program{strings(app.argv), app.maxprocs, setting(PMIX_WDIR), setting(PMIX_HOST),
                           strings(app.env)};
    if (program.argv.empty()) program.argv.emplace_back();
    if (app.cmd) program.argv.front() = app.cmd;
    if (program.directory.empty() && app.cwd) program.directory = app.cwd;
    return program;
}

pmix_status_t on_spawn(const pmix_proc_t* proc, const pmix_info_t* infos, size_t info_count,
                       const pmix_app_t* apps, size_t app_count, pmix_spawn_cbfunc_t done, void* context) {
    Spawn spawn{client(proc)};
    for (const pmix_app_t& app : std::span(apps, app_count)) {
        spawn.programs.push_back(read_program(app, {infos, info_count}));
    }
    up.ask(std::move(spawn), [=](const Answer& answer) {
        if (!answer.ok) return done(PMIX_ERR_JOB_FAILED_TO_LAUNCH, nullptr, context);
        done(PMIX_SUCCESS, up.namespaces->to_proc({std::stoi(answer.data), 0}).nspace, context);
    });
    return PMIX_SUCCESS;
}

/// The library removes the files that clients register with it, but only if this call exists.
pmix_status_t on_job_control(const pmix_proc_t*, const pmix_proc_t*, size_t, const pmix_info_t*, size_t,
                             pmix_info_cbfunc_t, void*) {
    return PMIX_ERR_NOT_SUPPORTED;
}

void on_fetched(pmix_status_t status, char* data, size_t size, void* context) {
    const std::unique_ptr<OnAnswer> done(static_cast<OnAnswer*>(context));
    (*done)({status == PMIX_SUCCESS, {data, data + size}});
}

} // namespace

pmix_server_module_t install(Upcalls upcalls) {
    up = std::move(upcalls);
    return {.client_connected = on_connected,
            .client_finalized = on_finalized,
            .abort = on_abort,
            .fence_nb = on_fence,
            .direct_modex = on_fetch,
            .publish = on_publish,
            .lookup = on_lookup,
            .unpublish = on_unpublish,
            .spawn = on_spawn,
            .connect = on_connection_change<FenceKey::Kind::kConnect>,
            .disconnect = on_connection_change<FenceKey::Kind::kDisconnect>,
            .job_control = on_job_control,
            .group = on_group};
}

void serve_fetch(const Fetch& fetch, OnAnswer done) {
    const pmix_proc_t owner = up.namespaces->to_proc(fetch.owner);
    auto* context = new OnAnswer(std::move(done));
    const pmix_status_t status = PMIx_server_dmodex_request(&owner, on_fetched, context);
    if (status != PMIX_SUCCESS) on_fetched(status, nullptr, 0, context);
}

} // namespace yasmin::pmi::pmix
