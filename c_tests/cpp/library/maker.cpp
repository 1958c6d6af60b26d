// A shared library, built with hidden symbols, that makes a queue for user.cpp.
#include <sbpq.hpp>

[[gnu::visibility("default")]] sbpq::queue<int> queue_that_throws_what_it_drops() {
    sbpq::options<int> options;
    options.on_drop = [](auto entry, sbpq::drop_reason) { throw entry.value; };
    return sbpq::queue<int>(1, options);
}
