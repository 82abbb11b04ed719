#include "runtime/transport/tcp/handshake.hpp"

#include <sodium.h>

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr std::uint64_t kDialler = 1, kListener = 2;

bool same(const Proof& one, const Proof& other) { return crypto_verify_32(one.data(), other.data()) == 0; }

} // namespace

Handshake::Handshake(const Secret& secret, const Greeting& greeting)
    : secret_(secret), awaiting_(Awaiting::challenge), greeting_(greeting) {
    randombytes_buf(greeting_.nonce.data(), greeting_.nonce.size());
    say(bytes_of(greeting_));
}

Handshake::Handshake(const Secret& secret, Node self)
    : secret_(secret), awaiting_(Awaiting::greeting), greeting_{.to = self} {}

std::size_t Handshake::wanted() const {
    switch (awaiting_) {
        case Awaiting::greeting: return sizeof(Greeting);
        case Awaiting::challenge: return sizeof(Challenge);
        case Awaiting::proof: return sizeof(Proof);
        default: return 0;
    }
}

bool Handshake::step(Bytes bytes) {
    if (awaiting_ == Awaiting::greeting) {
        const auto greeting = take<Greeting>(bytes);
        if (greeting.magic != kMagic || greeting.to != greeting_.to) return false;
        greeting_ = greeting;
        randombytes_buf(listener_nonce_.data(), listener_nonce_.size());
        say(bytes_of(Challenge{listener_nonce_, proof_by(kListener)}));
        awaiting_ = Awaiting::proof;
        return true;
    }
    if (awaiting_ == Awaiting::challenge) {
        const auto challenge = take<Challenge>(bytes);
        listener_nonce_ = challenge.nonce;
        if (!same(challenge.proof, proof_by(kListener))) return false;
        say(bytes_of(proof_by(kDialler)));
    } else if (!same(take<Proof>(bytes), proof_by(kDialler))) {
        return false;
    }
    awaiting_ = Awaiting::nothing;
    return true;
}

Proof Handshake::proof_by(std::uint64_t side) const {
    const struct {
        Greeting greeting;
        Nonce nonce;
        std::uint64_t side;
    } transcript{greeting_, listener_nonce_, side};
    static_assert(std::has_unique_object_representations_v<decltype(transcript)>);
    Proof proof;
    crypto_auth(proof.data(), reinterpret_cast<const unsigned char*>(&transcript), sizeof transcript,
                secret_.data());
    return proof;
}

void Handshake::say(Bytes bytes) {
    output_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

} // namespace yasmin::runtime::transport::tcp
