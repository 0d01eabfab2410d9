#pragma once

#include <fmt/format.h>

#include "support.hpp"

namespace circledet {

inline bool has_browser() {
    return shell("command -v chromium").status == 0;
}

/// What the body of an async function returns, once Chromium has loaded the page in a narrow window.
inline Json in_browser(const fs::path& page, const std::string& script) {
    const fs::path probe = page.parent_path() / "probe.html";
    write_file(probe,
               fmt::format("{}<script>onload = async () => {{ const answer = await (async () => {{ {} }})(); "
                           "document.documentElement.textContent = 'ANSWER ' + btoa(JSON.stringify(answer)) "
                           "+ ' '; }}</script>",
                           read_file(page), script));
    const Outcome browser = shell(
        "timeout 60 chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --window-size=500,900 "
        "--virtual-time-budget=5000 --dump-dom " +
        probe.string() + R"( | sed -n 's/.*>ANSWER \([^ ]*\) <.*/\1/p' | base64 -d)");
    if (browser.out.empty()) throw Error("the page gave no answer: " + browser.err);
    return parse_json(browser.out);
}

}  // namespace circledet
