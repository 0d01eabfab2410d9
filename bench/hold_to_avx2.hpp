#pragma once

// ONNX Runtime has no setting for its instruction set: it asks the CPU. Linux can let a process answer its
// own CPUID instructions, which is used here to leave out all that came after AVX2.

#if defined(__x86_64__) && defined(__linux__)

#include <csignal>

#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

namespace circledet {

inline bool allow_cpuid(bool allowed) {
    return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed ? 1 : 0) == 0;
}

inline void answer_cpuid(int signal, siginfo_t* /*info*/, void* context) {
    greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    const auto* code =
        reinterpret_cast<const unsigned char*>(registers[REG_RIP]);  // NOLINT(performance-no-int-to-ptr)
    if (code[0] != 0x0f || code[1] != 0xa2) {
        static_cast<void>(std::signal(signal, SIG_DFL));
        return;
    }
    const auto leaf = static_cast<unsigned>(registers[REG_RAX]);
    const auto part = static_cast<unsigned>(registers[REG_RCX]);
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    allow_cpuid(true);
    __cpuid_count(leaf, part, a, b, c, d);
    allow_cpuid(false);
    if (leaf == 7 && part == 0) {
        b &= bit_BMI | bit_AVX2 | bit_BMI2;
        c = d = 0;
    }
    if (leaf == 7 && part == 1) a = d = 0;
    registers[REG_RAX] = a;
    registers[REG_RBX] = b;
    registers[REG_RCX] = c;
    registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

/// Holds the libraries that this thread loads from now on to AVX2. Returns whether it could.
inline bool hold_to_avx2() {
    struct sigaction action{};
    action.sa_sigaction = answer_cpuid;
    action.sa_flags = SA_SIGINFO;
    return sigaction(SIGSEGV, &action, nullptr) == 0 && allow_cpuid(false);
}

}  // namespace circledet

#else

namespace circledet {

inline bool hold_to_avx2() {
    return false;
}

}  // namespace circledet

#endif
