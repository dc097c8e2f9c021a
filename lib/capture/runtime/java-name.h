/* From the JVM's spelling of classes and signatures to Java's. */
#pragma once

#include "base/buf.h"

/* What `dso` says for all the code that a JVM holds. */
#define JAVA_DSO "[java]"

/* Appends java.util.Map for java/util/Map, without the address that a hidden class has. */
void java_put_class(struct buf *out, struct str name);

/* Appends (int, String[]) for (I[Ljava/lang/String;)V. */
void java_put_parameters(struct buf *out, struct str signature);
