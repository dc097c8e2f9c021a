EMBEDDERS += $O/lib/report/flame.o
$O/lib/report/flame.o: lib/report/flame.js
