// A handler's exception reaches a caller outside the library that made the queue.
#include "../check.hpp"

sbpq::queue<int> queue_that_throws_what_it_drops();

int main() {
    auto queue = queue_that_throws_what_it_drops();
    CHECK(queue.push(5, 50) && throws<int>([&] { queue.push(1, 10); }));
    CHECK(throws<int>([&] { queue.clear(); }) && !queue.pop());
}
