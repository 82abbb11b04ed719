#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <random>

#include "base/process.hpp"
#include "base/text.hpp"
#include "launcher/connect/ssh/login.hpp"

namespace yasmin::connect {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SshConfigTest : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_TRUE(mkdtemp(account_.home.data()));
        mkdir(path("").c_str(), 0700);
    }
    void TearDown() override { capture({"rm", "-r", account_.home}); }

    std::string path(const std::string& name) const { return account_.home + "/.ssh/" + name; }

    void write(const std::string& name, const std::string& text) {
        std::ofstream(path(name)) << text;
        chmod(path(name).c_str(), 0600);
    }

    HostConfig resolve(const std::string& host) {
        return SshConfig({}, account_, "/nowhere").resolve({host});
    }

    Login login_for(const std::string& text) {
        write("config", text);
        return plan_login(resolve("node1"), account_);
    }

    Account account_{own_account().name, testing::TempDir() + "ssh-config-XXXXXX"};
};

TEST_F(SshConfigTest, RandomFilesMeanWhatTheyMeanToSsh) {
    const std::vector<std::string> lines = {"Host node1",
                                            "Host node? !node2",
                                            "Host *",
                                            "Host NODE1 real*",
                                            "host=\"node2\"",
                                            "Host [n]ode*",
                                            "Match all",
                                            "Match final",
                                            "Match !canonical host node*",
                                            "Match canonical all",
                                            "Match host real*,!*2",
                                            "Match originalhost NODE1",
                                            "Match user ann",
                                            "Match !user ann localuser *",
                                            "HostName real-%h",
                                            "HostName Node2",
                                            "User ann",
                                            "  USER = 'bob'  # not ann",
                                            "Port 23",
                                            "port\t24\r",
                                            "IdentityFile /a",
                                            "IdentityFile \"/b c\"",
                                            "IdentityFile /d\\ e",
                                            "HostKeyAlias other",
                                            "# Port 25",
                                            ""};
    std::mt19937 random(7);
    const auto some_lines = [&] {
        std::string text;
        for (int i = 0; i < 5; ++i) text += lines[random() % lines.size()] + "\n";
        return text;
    };
    for (int round = 0; round < 200; ++round) {
        const std::string inner = some_lines(),
                          outer = some_lines() + "Include " + path("inn*\n") + some_lines();
        write("inner", inner);
        write("config", outer);
        const std::string host = std::array{"node1", "node2", "NODE1"}[round % 3];
        SCOPED_TRACE(fmt::format("for {}:\n{}where inner is:\n{}", host, outer, inner));

        const Captured ssh = capture({"ssh", "-G", "-F", path("config"), host});
        ASSERT_EQ(ssh.status, 0) << ssh.err;
        std::map<std::string, std::vector<std::string>> expected;
        for (const std::string_view line : split(ssh.out, "\n")) {
            const std::size_t blank = line.find(' ');
            if (!contains(line, "~/"))
                expected[std::string(line.substr(0, blank))].emplace_back(line.substr(blank + 1));
        }
        HostConfig ours = resolve(host);
        ASSERT_EQ(ours.unsupported, "");
        ASSERT_THAT(expected["hostname"], ElementsAre(ours.host_name));
        ASSERT_THAT(expected["user"], ElementsAre(ours.user));
        ASSERT_THAT(expected["port"], ElementsAre(ours.value("port", "22")));
        ASSERT_EQ(expected["identityfile"], ours.values["identityfile"]);
        ASSERT_EQ(expected["hostkeyalias"], ours.values["hostkeyalias"]);
    }
}

TEST_F(SshConfigTest, WhatLibsshWouldGetWrongIsLeftToSsh) {
    const std::pair<const char*, const char*> cases[] = {
        {"ProxyCommand nc %h %p", "ProxyCommand"},
        {"CertificateFile ~/c", "CertificateFile"},
        {"HostbasedAuthentication yes", "HostbasedAuthentication"},
        {"ControlPath ~/%C", "ControlPath"},
        {"CanonicalizeHostname yes", "CanonicalizeHostname"},
        {"CheckHostIP yes", "CheckHostIP"},
        {"GSSAPIDelegateCredentials yes", "GSSAPIDelegateCredentials"},
        {"PubkeyAuthentication no", "PubkeyAuthentication no"},
        {"PreferredAuthentications gssapi-with-mic,publickey", "PreferredAuthentications"},
        {"KexAlgorithms mlkem1024nistp384-sha384,curve25519-sha256", "KexAlgorithms"},
        {"RefuseConnection closed", "RefuseConnection"},
        {"Ciphers aes128-cbc", "Ciphers"},
        {"Ciphers ''", "Ciphers"},
        {"Match exec true", "Match exec"},
        {"Match !final", "Match !final"},
        {"Match tagged x", "Match tagged"},
        {"Host other\nFutureKeyword 1", "FutureKeyword"},
        {"User \"open", "User"},
        {"Port", "Port"},
        {"Port 70000", "Port 70000"},
        {"ConnectTimeout 1m", "ConnectTimeout"},
        {"IdentityFile ${KEYS}/a", "${KEYS}"},
        {"IdentityFile ~/%C", "%C"},
        {"StrictHostKeyChecking perhaps", "StrictHostKeyChecking"},
        {"Include config config", "cannot be read"},
    };
    for (const auto& [text, named] : cases) {
        try {
            login_for(text);
            ADD_FAILURE() << text;
        } catch (const NeedsSystemSsh& fallback) {
            EXPECT_THAT(fallback.what(), HasSubstr(named));
        }
    }
}

TEST_F(SshConfigTest, WhatIsOffOrMeantForOthersIsNoObstacle) {
    EXPECT_NO_THROW(
        login_for("ProxyJump none\nForwardAgent no\nHost *\nProxyJump gate\nServerAliveInterval 9"));
    EXPECT_NO_THROW(login_for("Match host other exec true\nProxyCommand x"));
}

TEST_F(SshConfigTest, OnlyAllowedAlgorithmsAreOffered) {
    EXPECT_THAT(login_for("Ciphers aes256-ctr,3des-cbc,aes128-ctr").ciphers,
                ElementsAre("aes256-ctr", "aes128-ctr"));
    EXPECT_THAT(login_for("Ciphers -aes*").ciphers, ElementsAre("chacha20-poly1305@openssh.com"));
    EXPECT_EQ(login_for("Ciphers ^aes192-ctr").ciphers[0], "aes192-ctr");
    EXPECT_EQ(login_for("Ciphers +aes128-cbc").ciphers, login_for("").ciphers);
    EXPECT_THAT(login_for("HostKeyAlgorithms rsa-*").host_key_types,
                ElementsAre("rsa-sha2-512", "rsa-sha2-256"));
}

TEST_F(SshConfigTest, APostQuantumExchangeIsOfferedFirstAndNeededOnlyIfAskedFor) {
    EXPECT_EQ(login_for("").key_exchanges[0], "mlkem768x25519-sha256");
    for (const char* list : {"+mlkem768x25519-sha256", "*", "curve25519-sha256,sntrup*", "-sntrup*"})
        EXPECT_FALSE(login_for(std::string("KexAlgorithms ") + list).needs_first_exchange) << list;
    for (const char* list : {"^sntrup*", "mlkem768x25519-sha256,curve25519-sha256", "-curve*,ecdh*,diffie*"})
        EXPECT_TRUE(login_for(std::string("KexAlgorithms ") + list).needs_first_exchange) << list;
}

} // namespace
} // namespace yasmin::connect
