// Package sbpq is a stable bounded priority queue, safe for concurrent use.
//
// Entries are ordered by priority, lowest first, and equal priorities leave first in, first out.
// The "best" entry is the one that Pop returns, and the "worst" is at the other end. A push that
// does not fit evicts entries, worst first, but only ones that are worse than itself. If that
// cannot make it fit, it is refused and nothing is evicted.
//
// The order and the rules live in the sbpq C library, so the package needs cgo. Values
// stay in Go, so they can be of any type, and the queue lets go of each one as it leaves. The
// garbage collector frees a queue that is no longer reachable, closed or not.
//
// Calls on one entry cost O(log n), and allocate nothing unless they block, bring a new key,
// or make the queue grow.
package sbpq
