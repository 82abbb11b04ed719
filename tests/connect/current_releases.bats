#!/usr/bin/env bats
# What is new in libssh 0.12 and OpenSSH 10, above all post-quantum key exchange.
# shellcheck disable=SC2034,SC2154 # variables are shared with logins.bash and with bats

CURRENT="openssh10 libssh"

load logins

# agrees_on ALGORITHM WAY [YRUN_OPTION...]: as the server saw it, in a single connection.
agrees_on() {
    : >node1.log
    reaches node1 "$2" --ssh-option Port=2222 "${@:3}"
    [[ $(grep -o 'kex: algorithm: [^ ]*' node1.log) == "kex: algorithm: $1" ]]
}

@test "configuration files mean to yrun what they mean to this ssh" {
    bounded "$BUILD_DIR/unit/ssh_config_test" --gtest_filter='*RandomFiles*'
}

@test "ML-KEM is the default" {
    second_sshd node1 -o LogLevel=DEBUG
    agrees_on mlkem768x25519-sha256 libssh
    [[ $stderr == *"with mlkem768x25519-sha256"* ]]
}

@test "a server without ML-KEM gets sntrup761, and one without either a classical exchange" {
    second_sshd node1 -o LogLevel=DEBUG -o KexAlgorithms=curve25519-sha256,sntrup761x25519-sha512@openssh.com
    agrees_on sntrup761x25519-sha512@openssh.com libssh
    second_sshd node2 -o KexAlgorithms=curve25519-sha256
    reaches node2 libssh --ssh-option Port=2222
}

@test "the user's KexAlgorithms wins" {
    second_sshd node1 -o LogLevel=DEBUG
    agrees_on curve25519-sha256 libssh --ssh-option KexAlgorithms=curve25519-sha256,mlkem768x25519-sha256
    agrees_on sntrup761x25519-sha512 libssh --ssh-option KexAlgorithms=^sntrup761x25519-sha512
    agrees_on sntrup761x25519-sha512 libssh --ssh-option 'KexAlgorithms=-mlkem*'
}

@test "an exchange that the loaded libssh lacks is had through ssh" {
    second_sshd node1 -o LogLevel=DEBUG
    WITH=(-u LD_LIBRARY_PATH)
    reaches node1 libssh
    [[ $stderr != *mlkem* ]] || skip "the system's libssh has ML-KEM too"
    agrees_on mlkem768x25519-sha256 ssh --ssh-option KexAlgorithms=^mlkem768x25519-sha256
    agrees_on mlkem768x25519-sha256 ssh --ssh-option 'KexAlgorithms=-curve*,ecdh*,diffie*'
}
