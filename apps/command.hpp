#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"

// What the commands share: exit statuses, messages, and the flags that mean the same everywhere.

namespace circledet::cli {

inline constexpr int done = 0;
inline constexpr int failed = 1;
inline constexpr int wrong_usage = 2;

/// Does a command's work, once its arguments are read, and returns its exit status.
using Action = std::function<int()>;

/// The whole of a main(). `define` adds the flags. Turns any exception into a message and an exit status.
int run(int argc, char** argv, const char* name, const std::function<Action(CLI::App&)>& define);

/// A message of the library as the user of a command needs it. Any `SomeOptions::two_words` becomes the flag
/// `--two-words`, and a call such as `check_dataset()` becomes its command.
std::string with_flags(std::string message);

/// Prints a line to standard error, with_flags().
void say(const std::string& message);

/// Prints to standard output, at once. Throws Error if it is closed or full.
void print(const std::string& text);

/// From now on Ctrl-C and SIGTERM only make interrupted() true. A second one ends the process.
void catch_interrupts();
bool interrupted();

/// Each training step, photo or frame frees and allocates the same large buffers. By default glibc returns
/// them to the kernel, and the page faults can then take as long as the arithmetic.
void keep_freed_memory();

void add_threads_flag(CLI::App& app, int& threads);
/// Limits OpenCV's threads, and returns their number: `threads`, or one a core if that is 0.
int use_threads(int threads);

void add_device_flag(CLI::App& app, Device& device);
void add_engine_flag(CLI::App& app, std::optional<Engine>& engine);
void add_size_flags(CLI::App& app, DetectOptions& options);
void add_images_flag(CLI::App& app, ReadOptions& options);
void add_class_flags(CLI::App& app, ReadOptions& options);

/// Reads and merges sets, and names their problems on standard error.
Dataset read_sets(const std::vector<std::filesystem::path>& sets, const ReadOptions& options);

}  // namespace circledet::cli
