#pragma once

#include <optional>
#include <string>

namespace circledet::cli {

/// The lines of standard input. Unlike std::getline, waiting for one ends at Ctrl-C.
class InputLines {
public:
    /// The next line that is not empty, without its line end; nothing at the end, or once interrupted().
    std::optional<std::string> next();

private:
    std::string buffer_;
    bool ended_ = false;
};

}  // namespace circledet::cli
