/* top_k K: prints the K lines of standard input that start with the lowest integers, ties in input
 * order, as `sort -s -n -k1,1 | head -n K` does. It holds only K lines at a time, and skips blank
 * ones. An integer ends at the first byte that is no digit, such as a space or a comma. */
#define _POSIX_C_SOURCE 200809L
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sbpq.h>

typedef struct {
    size_t length; /* without the newline; the text may hold NUL bytes */
    char text[];
} line;

static int parse_count(const char *text, size_t *count) {
    char *end;
    errno = 0;
    uintmax_t value = strtoumax(text, &end, 10);
    *count = (size_t)value;
    return isdigit((unsigned char)*text) && !*end && !errno && *count == value;
}

/* The length of the UTF-8 no-break space at `text`, which spreadsheets write, or 0. */
static size_t no_break_space(const char *text) {
    return !strncmp(text, "\xC2\xA0", 2) ? 2 : !strncmp(text, "\xE2\x80\xAF", 3) ? 3 : 0;
}

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text) || no_break_space(text))
        text += isspace((unsigned char)*text) ? 1 : no_break_space(text);
    return text;
}

/* Gives what is wrong with the number that starts the text, or NULL. */
static const char *parse_key(const char *text, int64_t *key) {
    char *end;
    errno = 0;
    *key = strtoll(text, &end, 10);
    if (end == text) return "does not start with an integer";
    if (errno) return "starts with an integer that does not fit in 64 bits";
    if (end[0] == '.' && isdigit((unsigned char)end[1]))
        return "starts with a decimal fraction, not an integer";
    if (tolower((unsigned char)end[0]) == 'e' &&
        isdigit((unsigned char)end[1 + (end[1] == '+' || end[1] == '-')]))
        return "starts with a number that has an exponent; write out its digits";
    if (no_break_space(end) && isdigit((unsigned char)end[no_break_space(end)]))
        return "starts with digits in groups; take out the spaces between them";
    return NULL;
}

/* Gives what is wrong with the line, or NULL. */
static const char *offer(sbpq_queue *best, const char *text, size_t length) {
    if (!strncmp(text, "\xEF\xBB\xBF", 3)) text += 3, length -= 3; /* a byte order mark */
    const char *start = skip_spaces(text);
    if (start >= text + length) return NULL;
    int64_t key;
    const char *problem = parse_key(start, &key);
    if (problem) return problem;
    /* Such a file would arrive here as one line, and be printed unsorted. */
    if (text[length] != '\n' && memchr(text, '\r', length - 1))
        return "has carriage returns but no newline; convert them with tr '\\r' '\\n'";

    uint64_t priority = sbpq_priority_from_i64(key);
    if (sbpq_screen(best, priority, NULL) == SBPQ_FULL) return NULL; /* spares most lines a copy */
    line *copy = malloc(sizeof *copy + length);
    if (!copy) return "does not fit in memory";
    copy->length = length;
    memcpy(copy->text, text, length);
    sbpq_status status = sbpq_push(best, priority, copy);
    if (status != SBPQ_OK) free(copy); /* a refused payload is still ours */
    return status < 0 ? "does not fit in memory" : NULL;
}

static int read_lines(sbpq_queue *best) {
    char *text = NULL;
    size_t size = 0;
    uint64_t number = 0;
    const char *problem = NULL;
    for (ssize_t length; !problem && (length = getline(&text, &size, stdin)) > 0; number++)
        problem = offer(best, text, (size_t)length - (text[length - 1] == '\n'));
    if (problem) fprintf(stderr, "top_k: line %" PRIu64 " %s\n", number, problem);
    else if (!feof(stdin)) perror("top_k: cannot read");
    free(text);
    return !problem && feof(stdin);
}

static int print_lines(sbpq_queue *best) {
    for (sbpq_entry entry; sbpq_pop(best, &entry) == SBPQ_OK; free(entry.payload)) {
        const line *kept = entry.payload;
        fwrite(kept->text, 1, kept->length, stdout);
        putchar('\n');
    }
    if (fflush(stdout) == 0 && !ferror(stdout)) return 1;
    perror("top_k: cannot write");
    return 0;
}

int main(int argc, char **argv) {
    size_t k;
    if (argc != 2 || !parse_count(argv[1], &k)) {
        fprintf(stderr, "usage: top_k K < lines, where K is a whole number from 0 to %zu\n",
                (size_t)SIZE_MAX);
        return 2;
    }
    sbpq_queue *best = sbpq_new(k, free); /* the queue frees the lines that it evicts */
    if (!best) {
        fputs("top_k: out of memory\n", stderr);
        return 1;
    }
    int succeeded = read_lines(best) && print_lines(best);
    sbpq_free(best);
    return !succeeded;
}
