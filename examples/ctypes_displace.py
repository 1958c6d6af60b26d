"""Uses the plain shared library from another language, with no binding and no callback.

The values stay in a dict, and the payload is the key. `sbpq_push_displace` hands back the entry
that a push evicts, so the program always knows which value to let go.

    make && python3 examples/ctypes_displace.py build/native/libsbpq.so
"""

import argparse
from ctypes import CDLL, POINTER, Structure, c_char_p, c_int32, c_size_t, c_uint64, c_void_p

SBPQ_OK, SBPQ_FULL = 0, 1
REQUESTS = [
    (5, "report"),
    (3, "search"),
    (5, "export"),
    (1, "checkout"),
    (5, "backup"),
    (3, "login"),
]


class Entry(Structure):
    """sbpq_entry, which never grows."""

    _fields_ = (
        ("priority", c_uint64),
        ("sequence", c_uint64),
        ("payload", c_void_p),
        ("id", c_uint64),
        ("tenant", c_uint64),
        ("weight", c_uint64),
    )


def load(path: str) -> CDLL:
    library = CDLL(path)
    entry, count = POINTER(Entry), POINTER(c_size_t)
    for function, result, arguments in [
        (library.sbpq_new, c_void_p, (c_size_t, c_void_p)),
        (library.sbpq_push_displace, c_int32, (c_void_p, c_uint64, c_void_p, entry, count)),
        (library.sbpq_pop, c_int32, (c_void_p, entry)),
        (library.sbpq_status_message, c_char_p, (c_int32,)),
        (library.sbpq_free, None, (c_void_p,)),
    ]:
        function.restype, function.argtypes = result, arguments
    return library


def main() -> None:
    parser = argparse.ArgumentParser(description="Sheds requests through libsbpq and ctypes.")
    parser.add_argument("library", help="the path of libsbpq.so or sbpq.dll")
    sbpq = load(parser.parse_args().library)
    queue = sbpq.sbpq_new(3, None)
    if not queue:
        raise MemoryError
    values: dict[int, str] = {}
    entry, count = Entry(), c_size_t()
    try:
        # Keys start at 1, since ctypes reads a null pointer as None.
        for key, (priority, name) in enumerate(REQUESTS, 1):
            status = sbpq.sbpq_push_displace(queue, priority, key, entry, count)
            if status == SBPQ_OK:
                values[key] = name
                if count.value:
                    print("evicted", values.pop(entry.payload))
            elif status == SBPQ_FULL:
                print("refused", name)
            else:
                raise RuntimeError(sbpq.sbpq_status_message(status).decode())
        while sbpq.sbpq_pop(queue, entry) == SBPQ_OK:
            print("served", values.pop(entry.payload))
    finally:
        sbpq.sbpq_free(queue)


if __name__ == "__main__":
    main()
