#include <gtest/gtest.h>

#include <random>

#include "base/text.hpp"
#include "hostfiles/hostfile.hpp"
#include "hostfiles/text_file.hpp"
#include "tests/plan/outcome.hpp"

namespace yasmin {
namespace {

std::string shown(const HostList& hosts) {
    std::vector<std::string> entries;
    for (const Host& host : hosts) {
        std::string entry =
            fmt::format("{}{}{}:{}", host.user, host.user.empty() ? "" : "@", host.name, host.slots);
        if (host.max_slots) entry += fmt::format("/{}", host.max_slots);
        if (host.port) entry += fmt::format("#{}", host.port);
        if (!host.directory.empty()) entry += "=" + host.directory;
        if (!host.environment.empty()) entry += "{" + joined(host.environment, ",") + "}";
        entries.push_back(entry);
    }
    return joined(entries, " ");
}

std::string read(std::string_view text) {
    return outcome_of([&] { return shown(parse_hostfile(text, "f")); });
}

using Row = std::pair<std::string_view, std::string_view>;

constexpr Row kSamples[] = {
    {"mpich.hosts", "node1:4 alice@node2:4 node3:1"},
    {"openmpi.hosts", "node1:4/8 alice@node2:4#2222 node3:1"},
    {"lam.hosts", "node1:4 alice@node2:4 node3:1"},
    {"pbs.hosts", "node1:4 node2:4 node3:1"},
    {"gridengine.hosts", "node1:4 node2:4 node3:1"},
    {"ranges.hosts",
     "rack1n08:2 rack1n09:2 rack1n10:2 rack1n20:2 rack2n08:2 rack2n09:2 rack2n10:2 10.0.0.1:1 10.0.0.2:1 "
     "fd00::7:4"},
    {"cluster.yaml",
     "node1:4 node2:4 alice@node3:1#2222 gpu01:2=/scratch/run{NCCL_DEBUG=WARN} "
     "gpu03:2=/scratch/run{NCCL_DEBUG=WARN}"},
};

std::string sample(std::string_view name) {
    return read_text_file(fmt::format("{}/hostfiles/samples/{}", SOURCE_DIR, name));
}

std::string with_line_ends(std::string_view text, std::string_view end) {
    std::string changed;
    for (const char letter : text) changed += letter == '\n' ? end : std::string_view(&letter, 1);
    return changed;
}

TEST(Hostfiles, SamplesAreReadHoweverTheyAreSaved) {
    for (const auto& [name, hosts] : kSamples) {
        const std::string text = sample(name);
        for (const std::string& saved :
             {text, with_line_ends(text, "\r\n"), with_line_ends(text, "\r"), with_line_ends(text, "  \n\n"),
              "\xEF\xBB\xBF" + text, text.substr(0, text.size() - 1), "# caf\xE9\n" + text}) {
            EXPECT_EQ(read(saved), hosts) << saved;
        }
    }
}

TEST(Hostfiles, EveryDialectIsReadWithoutBeingNamed) {
    constexpr Row kRows[] = {
        {"\ta\tSlots = 4  # four\n\nb:2// two", "a:4 b:2"},
        {"a slots =4\nb slots= 2\nc : 3\nd: 5", "a:4 b:2 c:3 d:5"},
        {"a: 4\nb: 2", "a:4 b:2"},
        {"a:4 user=u binding=user:0,1 ifhn=10.0.0.1", "u@a:4"},
        {"a count=3 username=u\nb cpu=2 max-slots=4", "u@a:3 b:2/4"},
        {"a max_slots=6", "a:6/6"},
        {"a slots=2 max_slots=2\na slots=1 max_slots=2", "a:3/4"},
        {"head slots=0\na", "a:1"},
        {"^b\na\nb\nc", "a:1 c:1"},
        {"a.example.net\nb.example.net\n^a", "b.example.net:1"},
        {"a /* b */ slots=2 /*\nc\n*/ d", "a:2 d:1"},
        {"a\nb\na", "a:2 b:1"},
        {"a 4\nb 2 user=u", "a:4 u@b:2"},
        {"a,b, c slots=2", "a:2 b:2 c:2"},
        {"w.1.example.net\nw.2.example.net", "w.1.example.net:1 w.2.example.net:1"},
        {"NODE1\nnode1", "NODE1:2"},
        {"[::1]:2", "::1:2"},
        {"::1 slots=3\nu@fe80::1%eth0\n[fd00::]", "::1:3 u@fe80::1%eth0:1 fd00:::1"},
        {"n[9-11]-ib", "n9-ib:1 n10-ib:1 n11-ib:1"},
        {"n[098-100, 7]", "n098:1 n099:1 n100:1 n7:1"},
        {"ann@example.org@my_host", "ann@example.org@my_host:1"},
        {"- a:2\n- b", "a:2 b:1"},
        {"hosts: a,b[1-2]:3", "a:1 b1:3 b2:3"},
        {"{\"hosts\": [\"a\", {\"name\": \"b\", \"slots\": 2}]}", "a:1 b:2"},
        {"hosts:\n  a: 4\n  b: {port: 22}\n  c:\ndefaults: {slots: 2}", "a:4 b:2#22 c:2"},
        {"hosts: [a, a, u@b]", "a:2 u@b:1"},
        {"hosts: ['a:4', b]\ngroups:\n  big: a\n  odd: {hosts: b, slots: 3}", "a:4 b:3"},
        {"hosts:\n- &x {name: a, slots: 2, env: [A=1]}\n- {<<: *x, name: b}", "a:2{A=1} b:2{A=1}"},
    };
    for (const auto& [text, hosts] : kRows) EXPECT_EQ(read(text), hosts) << text;
}

TEST(Hostfiles, FaultsAreRefusedWithFileLineAndCause) {
    using namespace std::string_view_literals;
    constexpr Row kRows[] = {
        {"a\n\nnode1 slots=two", "f:3: \"slots=two\" is not a number"},
        {"a\r\nb slots=-1", "f:2: \"slots=-1\" is out of range"},
        {"a slots=99999999999999999999", "f:1: \"slots=99999999999999999999\" is out of range"},
        {"a port=70000", "f:1: \"port=70000\" is out of range"},
        {"a slot=4", "f:1: unknown key \"slot\""},
        {"a slots 4", "f:1: \"slots\" is not KEY=VALUE"},
        {"10.0.0.1 a", "f:1: \"a\" is not KEY=VALUE"},
        {"a,4", "f:1: \"4\" is not a host name"},
        {"a:x", "f:1: \"a:x\": a number of slots must follow"},
        {"a:2 slots=3", "f:1: \"a:2 slots=3\" has two different numbers"},
        {"a slots=2 slots=3", "f:1: slots is given twice"},
        {"a slots=4 max_slots=2", "f:1: a has 4 slots, more than its max_slots"},
        {"a port=1\na port=2", "f:2: a is listed twice, with different ports"},
        {"node[1-999999999]", "f:1: \"node[1-999999999]\" stands for more than 1000000 hosts"},
        {"r[1-9999]n[1-9999]", "f:1: \"r[1-9999]n[1-9999]\" stands for more than"},
        {"n[1-99999999999]", "f:1: \"n[1-99999999999]\": \"1-99999999999\" is too large"},
        {"a:9000000\nb:9000000", "f:2: more than 16000000 slots"},
        {"n[3-1]", "f:1: \"n[3-1]\": the range 3-1 runs backwards"},
        {"n[1-3", "f:1: \"n[1-3\" is not a host name: \"]\" is missing"},
        {"n[]", "f:1: \"n[]\" has empty brackets"},
        {"-oProxyCommand=x", "f:1: \"-oProxyCommand=x\" is not a host name"},
        {"-l@a", "f:1: \"-l\" is not a user name"},
        {"a user=$(id)", "f:1: \"$(id)\" is not a user name"},
        {"a;reboot", "f:1: \"a;reboot\" is not a host name"},
        {"a\x1b[2J", "f:1: \"a\\x1b[2J\" is not a host name"},
        {"a\n/* b\nc", "f:2: \"/*\" is never closed"},
        {"", "f: no hosts"},
        {"# a\n^b", "f: no hosts"},
        {"\xFF\xFE"
         "a\0\n\0"sv,
         "f: this is binary or UTF-16"},
        {"hosts:\n  - name: a\n    slot: 2", "f:3: unknown key \"slot\""},
        {"# cluster\nhost:\n  - a", "f:2: unknown key \"host\""},
        {"defaults:\n  slots: two\nhosts: a", "f:2: \"slots=two\" is not a number"},
        {"hosts:\n  - slots: 2", "f:2: \"name\" is missing"},
        {"hosts:\n  a:\n  slots: 2", "f:3: \"slots\" stands where a host's name belongs"},
        {"hosts: a\nhosts: b", "f:2: \"hosts\" is given twice"},
        {"hosts: a\n---\nhosts: b", "f:3: a second document"},
        {"hosts:\n  - a\n  - -oProxyCommand=x", "f:3: \"-oProxyCommand=x\" is not a host name"},
        {"hosts: [n[1-2]]", "f:1: not valid YAML"},
        {"defaults:\n\tslots: 2\nhosts: a", "f:2: not valid YAML: illegal map value; indent with spaces"},
        {"hosts: &a [*a]", "f:1: an alias contains itself"},
    };
    for (const auto& [text, cause] : kRows) {
        const std::string expected = fmt::format("refused: {}", cause);
        EXPECT_EQ(read(text).substr(0, expected.size()), expected);
    }
}

TEST(Hostfiles, AliasesCannotBlowUp) {
    std::string text = "groups:\n  g0: &g0 " + std::string(200, 'a') + "\n";
    for (int i = 1; i < 40; ++i) text += fmt::format("  g{0}: &g{0} [*g{1}, *g{1}]\n", i, i - 1);
    EXPECT_NE(read(text).find("the aliases stand for too much text"), std::string::npos);
}

TEST(Hostfiles, ListsNameGroups) {
    HostGroups groups;
    const HostList all = parse_hostfile(sample("cluster.yaml"), "f", &groups);
    EXPECT_EQ(all[0].interfaces, (std::vector<std::string>{"eth0", "eth1"}));
    EXPECT_EQ(shown(parse_host_list("x:2,@gpu,^gpu03", groups)), "x:2 gpu01:2=/scratch/run{NCCL_DEBUG=WARN}");
    EXPECT_THROW(parse_host_list("@cpu", groups), Error);
}

TEST(Hostfiles, DamagedFilesAreReadSafelyOrRefused) {
    constexpr std::string_view kSpice = "[]:,=-^@#/* \n0&{}'\"$;";
    std::mt19937 random(1);
    for (const Row& row : kSamples) {
        for (int round = 0; round < 400; ++round) {
            std::string text = sample(row.first);
            for (int edit = 0; edit < 3; ++edit)
                text[random() % text.size()] = kSpice[random() % kSpice.size()];
            const std::string outcome = outcome_of([&] {
                for (const Host& host : parse_hostfile(text, "f")) {
                    if (host.slots < 1 || host.name[0] == '-' || shell_word(host.name) != host.name)
                        return host.name;
                }
                return std::string("safe");
            });
            EXPECT_TRUE(outcome == "safe" || outcome.starts_with("refused: f:")) << outcome << '\n' << text;
        }
    }
}

} // namespace
} // namespace yasmin
