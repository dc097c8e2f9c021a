/* The subcommands. Each gets what follows its name, and returns the exit status. */
#pragma once

#include "common/tool.h"

int cmd_report(char **args);
int cmd_top(char **args);
int cmd_regression(char **args);
int cmd_regression_git(char **args);
int cmd_history(char **args);
int cmd_store(char **args);
int cmd_merge(char **args);
int cmd_log(char **args);
int cmd_junit(char **args);
int cmd_cat(char **args);
