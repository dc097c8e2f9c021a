$O/lib/render/flame.o: lib/render/flame.js
