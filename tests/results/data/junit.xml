<?xml version="1.0" encoding="UTF-8"?>
<!-- <not-the-root> -->
<testsuites>
  <testsuite name="unit" tests="7" failures="1" errors="1">
    <testcase classname="calc.Add" name="café" time="0.25"/>
    <testcase classname="calc.Add" name="carry"><failure message="1 != 2"><![CDATA[at <add>]]></failure></testcase>
    <testcase classname="calc.Add" name="carry"/>
    <testcase classname="calc.Div" name="zero"><error/></testcase>
    <testcase classname="calc.Div" name="slow"><skipped message="later"/></testcase>
    <testcase classname="calc.Div" name="off" status="notrun"/>
    <testcase name="known"><skipped type="pytest.xfail"/></testcase>
  </testsuite>
  <testsuite name="fixture" tests="0" errors="1"/>
</testsuites>
