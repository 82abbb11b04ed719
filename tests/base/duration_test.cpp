#include "base/duration.hpp"

#include <gtest/gtest.h>

namespace yasmin {
namespace {

TEST(Durations, AreReadAsPeopleWriteThem) {
    const std::pair<const char*, double> rows[] = {
        {"0", 0},        {"90", 90},     {"90 ", 90},     {".5", 0.5},         {"5.", 5},
        {"1e-3", 1e-3},  {"1e3ms", 1},   {"200us", 2e-4}, {"250 MS", 0.25},    {"3s", 3},
        {"3sec", 3},     {"1.5m", 90},   {"2min", 120},   {"1h30m", 5400},     {"1h 30m", 5400},
        {"1m.5s", 60.5}, {"2d", 172800}, {"0:01:30", 90}, {"48:00:00", 172800}};
    for (const auto& [text, seconds] : rows) {
        const auto time = to_duration(text);
        ASSERT_TRUE(time) << text;
        EXPECT_DOUBLE_EQ(time->count(), seconds) << text;
    }
}

TEST(Durations, ThatAreMalformedOrAmbiguousAreRefused) {
    for (const char* text : {"", " ", "s", "-1", "1h-5m", "1h30", "1 000s", "10:00", "1:2:x", "1.2.3", "4Q",
                             "nan", "inf", "1e999", "1e308d"})
        EXPECT_FALSE(to_duration(text)) << text;
}

} // namespace
} // namespace yasmin
