/*
 * How one of our tools tells another, across a pipe, that it takes binary or sums of samples. Any
 * other program that reads the pipe gets every record, as text.
 *
 * The reader locks one particular byte of the pipe, and the writer tests for that lock. Neither
 * waits for the other, since the writer may change its ways between any two records. A POSIX lock
 * goes with its process, so it cannot linger in a shell that has the pipe open too.
 */
#pragma once

#include "base/util.h"

/* For a reader. They do nothing unless @fd is a pipe, and a failure only costs time. */
void handshake_offer_binary(int fd);
void handshake_ask_for_sums(int fd);

/* For a writer. Of several at once only one may accept, since a reader has one set of tables. */
bool handshake_accept_binary(int pipe);
bool handshake_is_asked_for_sums(int pipe);
