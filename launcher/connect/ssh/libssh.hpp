// libssh and the libcrypto beneath it, loaded on first use: they take longer to load than a local
// job takes to run.
#pragma once

#define OPENSSL_API_COMPAT 10101 // for HMAC_CTX, which OpenSSL 1.1 and 3 both have

#include <libssh/callbacks.h>
#include <libssh/libssh.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <memory>

#include "base/shared_library.hpp"

namespace yasmin::connect {

// clang-format off
#define YASMIN_LIBSSH_FUNCTIONS(X)                                                                           \
    X(ssh_new) X(ssh_free) X(ssh_options_set) X(ssh_set_blocking) X(ssh_connect) X(ssh_get_error)            \
    X(ssh_get_serverbanner) X(ssh_get_poll_flags) X(ssh_get_status) X(ssh_get_kex_algo)                      \
    X(ssh_get_server_publickey) X(ssh_pki_export_pubkey_base64) X(ssh_pki_import_privkey_file)               \
    X(ssh_key_free) X(ssh_string_free_char) X(ssh_service_request) X(ssh_set_agent_socket)                   \
    X(ssh_userauth_agent) X(ssh_userauth_publickey) X(ssh_channel_new) X(ssh_channel_open_session)           \
    X(ssh_channel_request_exec) X(ssh_set_channel_callbacks) X(ssh_channel_poll) X(ssh_channel_read)         \
    X(ssh_channel_write) X(ssh_channel_window_size) X(ssh_channel_send_eof) X(ssh_event_new)                 \
    X(ssh_event_free) X(ssh_event_add_session) X(ssh_event_dopoll)                                           \
    X(HMAC_CTX_new) X(HMAC_CTX_free) X(HMAC_Init_ex) X(HMAC_Update) X(HMAC_Final) X(EVP_sha1)                \
    X(EVP_DecodeBlock) X(EVP_EncodeBlock)
// clang-format on

struct Libssh : SharedLibrary {
    Libssh() : SharedLibrary("libssh.so.4") {}
    YASMIN_LIBSSH_FUNCTIONS(YASMIN_LOADED)
};

/// Throws NeedsSystemSsh if this host has no libssh.
const Libssh& libssh();

struct FreeWithLibssh {
    void operator()(ssh_session session) const { libssh().ssh_free(session); }
    void operator()(ssh_key key) const { libssh().ssh_key_free(key); }
    void operator()(ssh_event event) const { libssh().ssh_event_free(event); }
    void operator()(HMAC_CTX* context) const { libssh().HMAC_CTX_free(context); }
    void operator()(char* text) const { libssh().ssh_string_free_char(text); }
};

/// Owns what a libssh handle points to.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, FreeWithLibssh>;

} // namespace yasmin::connect
