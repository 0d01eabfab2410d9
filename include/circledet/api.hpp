#pragma once

/// Marks what the shared libraries export. All other symbols are hidden.
#define CIRCLEDET_API [[gnu::visibility("default")]]
