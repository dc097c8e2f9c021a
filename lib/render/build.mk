EMBEDDERS += $O/lib/render/flame.o
$O/lib/render/flame.o: lib/render/flame.js
