#include "standard_input.hpp"

#include <array>

#include <poll.h>
#include <unistd.h>

#include "command.hpp"

namespace circledet::cli {

std::optional<std::string> InputLines::next() {
    while (!interrupted() && !(ended_ && buffer_.empty())) {
        if (const std::size_t end = buffer_.find('\n'); end != std::string::npos) {
            std::string line = buffer_.substr(0, end);
            buffer_.erase(0, end + 1);
            if (line.ends_with('\r')) line.pop_back();
            if (!line.empty()) return line;
        } else if (pollfd input{.fd = STDIN_FILENO, .events = POLLIN}; poll(&input, 1, 50) > 0) {
            std::array<char, 4096> bytes{};
            const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
            if (count < 0) throw Error("cannot read standard input");
            buffer_.append(bytes.data(), count);
            ended_ = count == 0;
            if (ended_) buffer_ += '\n';
        }
    }
    return std::nullopt;
}

}  // namespace circledet::cli
