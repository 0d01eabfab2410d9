#pragma once

// On x86, whose baseline has only narrow vectors, a function marked with this is also built for AVX2 and
// AVX-512, and the loader picks one.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define CIRCLEDET_WIDE [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define CIRCLEDET_WIDE
#endif
