#pragma once

#include <tuple>

/// Lists a struct's fields, so that code can walk them by name.
#define CIRCLEDET_NAMED_FIELDS(...)                          \
    static constexpr const char* field_names = #__VA_ARGS__; \
    auto fields() {                                          \
        return std::tie(__VA_ARGS__);                        \
    }
