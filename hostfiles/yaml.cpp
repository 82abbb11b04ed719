#include "hostfiles/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <unordered_set>

#include "base/text.hpp"
#include "hostfiles/text_file.hpp"

namespace yasmin {
namespace {

constexpr std::size_t kMaxMebibytes = 16;

std::size_t weight_of(const Yaml& node) {
    std::size_t bytes = sizeof node + node.key.size() + node.text.size();
    for (const Yaml& item : node.items) bytes += weight_of(item);
    return bytes;
}

class TreeBuilder final : public YAML::EventHandler {
public:
    explicit TreeBuilder(std::string_view origin) : origin_(origin) {}

    Yaml root;

    void OnDocumentStart(const YAML::Mark&) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        finish({.line = mark.line + 1}, anchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  const std::string& text) override {
        // A path or a variable would end there without a word.
        if (text.find('\0') != text.npos)
            throw PlacedError(origin_, mark.line + 1, "a value has a null character");
        finish({.kind = Yaml::Kind::kScalar, .line = mark.line + 1, .text = text}, anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto original = anchored_.find(anchor);
        if (original == anchored_.end())
            throw PlacedError(origin_, mark.line + 1, "an alias contains itself");
        finish(copy_of(original->second), YAML::NullAnchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value) override {
        open_.push_back({{.kind = Yaml::Kind::kList, .line = mark.line + 1}, anchor});
    }
    void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value) override {
        open_.push_back({{.kind = Yaml::Kind::kMap, .line = mark.line + 1}, anchor});
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        Yaml node;
        YAML::anchor_t anchor;
    };

    /// Aliases of aliases can make a few lines stand for gigabytes.
    Yaml copy_of(const Yaml& node) {
        constexpr std::size_t kMaxCopied = 128 << 20;
        copied_ += weight_of(node);
        if (copied_ > kMaxCopied)
            throw PlacedError(origin_, node.line, "the aliases stand for too much text");
        return node;
    }

    void close() {
        Open done = std::move(open_.back());
        open_.pop_back();
        if (done.node.kind == Yaml::Kind::kMap) done.node.items = members_of(std::move(done.node.items));
        finish(std::move(done.node), done.anchor);
    }

    /// Pairs up keys and values, which arrive in turn.
    std::vector<Yaml> members_of(std::vector<Yaml> alternating) const {
        std::vector<Yaml> members, merged;
        std::unordered_set<std::string> keys;
        for (std::size_t i = 0; i + 1 < alternating.size(); i += 2) {
            const Yaml& key = alternating[i];
            Yaml& value = alternating[i + 1];
            if (key.kind != Yaml::Kind::kScalar) throw PlacedError(origin_, key.line, "a key must be a word");
            if (!keys.insert(key.text).second) {
                throw PlacedError(origin_, key.line, fmt::format("{} is given twice", in_quotes(key.text)));
            }
            if (key.text == "<<" && value.kind == Yaml::Kind::kMap) {
                merged = std::move(value.items);
                continue;
            }
            value.key = key.text;
            value.line = key.line;
            members.push_back(std::move(value));
        }
        for (Yaml& member : merged) {
            if (!keys.contains(member.key)) members.push_back(std::move(member));
        }
        return members;
    }

    void finish(Yaml node, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) anchored_[anchor] = copy_of(node);
        if (!open_.empty()) {
            open_.back().node.items.push_back(std::move(node));
        } else if (root.kind == Yaml::Kind::kNull) {
            root = std::move(node);
        } else if (node.kind != Yaml::Kind::kNull) {
            throw PlacedError(origin_, node.line, "a second document, or a line that is indented too little");
        }
    }

    std::string_view origin_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Yaml> anchored_;
    std::size_t copied_ = 0;
};

const char* likely_cause(const YAML::Exception& error, std::string_view text) {
    if (contains(text, "\n\t")) return "; indent with spaces, not tabs";
    if (contains(text, "\xC2\xA0")) return "; the file has a no-break space where a plain one may be meant";
    const bool in_brackets =
        error.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW || error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW;
    return in_brackets ? "; inside [] or {}, a name with a range needs quotes" : "";
}

} // namespace

const std::string& Yaml::scalar() const {
    if (kind != Kind::kScalar) fail("{} needs a single value", key.empty() ? "each item" : in_quotes(key));
    return text;
}

std::vector<std::string> Yaml::words() const {
    if (kind == Kind::kNull || kind == Kind::kScalar) return {scalar()};
    std::vector<std::string> result;
    result.reserve(items.size());
    for (const Yaml& item : items)
        result.push_back((kind == Kind::kMap ? item.key + "=" : "") + item.scalar());
    return result;
}

Yaml parse_yaml(const std::string& text, std::string_view origin) {
    if (text.size() > kMaxMebibytes << 20) {
        fail("{}: longer than {} MiB, which is the limit for YAML", origin, kMaxMebibytes);
    }
    std::istringstream stream(text);
    TreeBuilder builder(origin);
    try {
        YAML::Parser parser(stream);
        // On a stray "," yaml-cpp 0.7 gives empty documents without end.
        constexpr int kMaxDocuments = 8;
        for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
            if (documents == kMaxDocuments) fail("{}: not valid YAML: text outside the document", origin);
        }
    } catch (const YAML::Exception& error) {
        throw PlacedError(origin, error.mark.line + 1,
                          fmt::format("not valid YAML: {}{}", error.msg, likely_cause(error, text)));
    }
    return std::move(builder.root);
}

} // namespace yasmin
