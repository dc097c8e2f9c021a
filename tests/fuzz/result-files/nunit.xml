<?xml version="1.0" encoding="utf-8"?>
<test-run result="Failed">
 <test-suite type="TestFixture" name="Sum" fullname="Calc.Sum" result="Failed" site="Child">
  <failure><message>One or more child tests had errors</message></failure>
  <test-case name="Café" fullname="Calc.Sum.Café" result="Passed" duration="0.25"/>
  <test-case name="Carry" fullname="Calc.Sum.Carry" result="Failed"><failure><message>1 != 2</message></failure></test-case>
  <test-case name="Throws" fullname="Calc.Sum.Throws" result="Failed" label="Error"/>
  <test-case name="Later" fullname="Calc.Sum.Later" result="Inconclusive"/>
 </test-suite>
 <test-suite type="TestFixture" name="Disk" result="Failed" site="TearDown">
  <test-case name="Calc.Disk.Old" executed="True" success="True" result="Success" time="0.5"/>
 </test-suite>
</test-run>
