#include "base/handshake.hpp"

#include <sodium.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/wire.hpp"

namespace yasmin {
namespace {

const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

} // namespace

Handshake::Handshake(Role role, const Parameters& parameters)
    : role_(role),
      state_(role == Role::initiator ? State::awaiting_response : State::awaiting_challenge),
      secret_(parameters.secret),
      context_(parameters.context),
      peer_identity_size_(parameters.peer_identity_size),
      own_(parameters.identity) {
    char nonce[kNonceSize];
    checked(::getentropy(nonce, sizeof nonce), "cannot get random bytes");
    own_.append(nonce, sizeof nonce);
    if (role == Role::initiator) output_ = own_;
}

std::size_t Handshake::wanted() const {
    switch (state_) {
        case State::awaiting_challenge: return peer_identity_size_ + kNonceSize;
        case State::awaiting_response: return peer_identity_size_ + kNonceSize + kProofSize;
        case State::awaiting_proof: return kProofSize;
        default: return 0;
    }
}

bool Handshake::step(std::string_view input) {
    if (secret_.empty() || authenticated() || input.size() != wanted()) return false;
    if (state_ != State::awaiting_proof) {
        peer_ = input.substr(0, peer_identity_size_ + kNonceSize);
        input.remove_prefix(peer_.size());
    }
    if (state_ == State::awaiting_challenge) {
        output_ = own_ + proof_by(role_);
        state_ = State::awaiting_proof;
        return true;
    }
    if (!is_peers_proof(input)) return false;
    if (role_ == Role::initiator) output_ += proof_by(role_);
    state_ = State::authenticated;
    return true;
}

std::string Handshake::proof_by(Role prover) const {
    const bool initiates = role_ == Role::initiator;
    std::string transcript;
    wire::Writer{transcript}(context_, prover, initiates ? own_ : peer_, initiates ? peer_ : own_);

    static_assert(kProofSize == crypto_auth_hmacsha256_BYTES);
    std::string proof(kProofSize, '\0');
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, bytes_of(secret_), secret_.size());
    crypto_auth_hmacsha256_update(&state, bytes_of(transcript), transcript.size());
    crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(proof.data()));
    return proof;
}

/// Takes as long wherever they differ.
bool Handshake::is_peers_proof(std::string_view offered) const {
    const std::string expected = proof_by(role_ == Role::initiator ? Role::responder : Role::initiator);
    return sodium_memcmp(offered.data(), expected.data(), kProofSize) == 0;
}

} // namespace yasmin
