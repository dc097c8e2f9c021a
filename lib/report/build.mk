EMBEDDERS += $O/lib/report/flame.o $O/lib/report/html/page.o
$O/lib/report/flame.o: lib/report/flame.js lib/report/search.js
$O/lib/report/html/page.o: $(wildcard lib/report/html/*.js) lib/report/html/page.css lib/report/search.js
