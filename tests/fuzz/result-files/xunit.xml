<?xml version="1.0" encoding="utf-8"?>
<assemblies>
 <assembly name="C:\src\Calc.Tests.dll">
  <errors><error type="fixture-cleanup"><failure><message>still open</message></failure></error></errors>
  <collection name="Sums">
   <test name="Calc.Sum.Café" result="Pass" time="0.25"/>
   <test name="Calc.Sum.Carry" result="Fail"><failure><message>1 != 2</message></failure></test>
   <test name="Calc.Sum.Later" result="Skip"><reason>not yet</reason></test>
  </collection>
 </assembly>
</assemblies>
