#include "launcher/connect/ssh/keywords.hpp"

#include <string>

#include "base/text.hpp"

namespace yasmin::connect {
namespace {

constexpr std::string_view kSupported =
    " host match include hostname user port addressfamily connecttimeout identityfile identitiesonly"
    " identityagent userknownhostsfile globalknownhostsfile stricthostkeychecking hostkeyalias ciphers macs"
    " kexalgorithms hostkeyalgorithms pubkeyacceptedalgorithms pubkeyacceptedkeytypes requiredrsasize"
    " pubkeyauthentication preferredauthentications ";

// Ways to log in that are tried only after keys have failed, which hands the host to ssh anyway.
constexpr std::string_view kForLaterLogins =
    " batchmode passwordauthentication kbdinteractiveauthentication challengeresponseauthentication"
    " kbdinteractivedevices numberofpasswordprompts gssapiauthentication gssapikexalgorithms gssapitrustdns"
    " gssapiclientidentity gssapiserveridentity gssapirenewalforcesrekey hostbasedacceptedalgorithms"
    " hostbasedkeytypes enablesshkeysign casignaturealgorithms securitykeyprovider addkeystoagent"
    " hashknownhosts updatehostkeys fingerprinthash visualhostkey nohostauthenticationforlocalhost ";

// Terminals, forwardings and commands are for the user's own sessions; yrun has its own heartbeat
// and sends the environment itself; the rest only qualifies a keyword that needs ssh.
constexpr std::string_view kIrrelevant =
    " requesttty escapechar enableescapecommandline obscurekeystroketiming remotecommand sessiontype "
    "stdinnull"
    " forkafterauthentication localcommand permitlocalcommand localforward remoteforward dynamicforward"
    " clearallforwardings exitonforwardfailure gatewayports permitremoteopen streamlocalbindmask"
    " streamlocalbindunlink sendenv serveraliveinterval serveralivecountmax tcpkeepalive ipqos loglevel"
    " logverbose syslogfacility protocol useroaming ignoreunknown forwardx11trusted forwardx11timeout"
    " xauthlocation controlmaster controlpersist proxyusefdpass tunneldevice canonicaldomains"
    " canonicalizefallbacklocal canonicalizemaxdots canonicalizepermittedcnames warnweakcrypto "
    "versionaddendum tag ";

constexpr std::string_view kSshOnly =
    " proxyjump proxycommand controlpath certificatefile hostbasedauthentication revokedhostkeys"
    " knownhostscommand verifyhostkeydns checkhostip canonicalizehostname pkcs11provider gssapikeyexchange"
    " gssapidelegatecredentials forwardagent forwardx11 tunnel bindaddress bindinterface compression setenv"
    " rekeylimit connectionattempts channeltimeout refuseconnection ";

} // namespace

KeywordKind kind_of_keyword(std::string_view keyword) {
    const std::string word = " " + std::string(keyword) + " ";
    if (contains(kSshOnly, word)) return KeywordKind::kSshOnly;
    const bool known =
        contains(kSupported, word) || contains(kForLaterLogins, word) || contains(kIrrelevant, word);
    return known ? KeywordKind::kHonoured : KeywordKind::kUnknown;
}

} // namespace yasmin::connect
