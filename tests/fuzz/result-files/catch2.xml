<?xml version="1.0" encoding="UTF-8"?>
<Catch name="c2" filters="*,[bad]">
  <Group name="c2">
    <TestCase name="Strings" filename="c2.cc" line="5">
      <BenchmarkResults name="append" samples="10" resamples="100" iterations="1341" clockResolution="99.885" estimatedDuration="992340">
        <!--All values in nano seconds-->
        <mean value="79.2875" lowerBound="74.574" upperBound="89.6411" ci="0.95"/>
        <standardDeviation value="10.8634" lowerBound="4.96245" upperBound="16.3406" ci="0.95"/>
        <outliers variance="0.479191" lowMild="0" lowSevere="0" highMild="0" highSevere="2"/>
      </BenchmarkResults>
      <BenchmarkResults name="a name that is so long that it has to be wrapped over more than the three rows of its benchmark, and on to a 4th" samples="10" resamples="100" iterations="586" clockResolution="99.885" estimatedDuration="996200">
        <!--All values in nano seconds-->
        <mean value="44.9343" lowerBound="44.8094" upperBound="45.1735" ci="0.95"/>
        <standardDeviation value="0.351388" lowerBound="0.025554" upperBound="0.577692" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="Sums" filename="c2.cc" line="9">
      <Section name="small" filename="c2.cc" line="9">
        <BenchmarkResults name="add 10" samples="10" resamples="100" iterations="13" clockResolution="99.885" estimatedDuration="1.0439e+06">
          <!--All values in nano seconds-->
          <mean value="34.1615" lowerBound="30.0846" upperBound="45.6385" ci="0.95"/>
          <standardDeviation value="11.6855" lowerBound="0.650398" upperBound="19.1618" ci="0.95"/>
          <outliers variance="0.889184" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
        </BenchmarkResults>
        <OverallResults successes="0" failures="0" expectedFailures="0"/>
      </Section>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="Broken" tags="[!hide][.][bad]" filename="c2.cc" line="10">
      <Expression success="false" type="CHECK" filename="c2.cc" line="10">
        <Original>
          1 == 2
        </Original>
        <Expanded>
          1 == 2
        </Expanded>
      </Expression>
      <OverallResult success="false"/>
    </TestCase>
    <OverallResults successes="1" failures="1" expectedFailures="0"/>
    <OverallResultsCases successes="2" failures="1" expectedFailures="0"/>
  </Group>
  <OverallResults successes="1" failures="1" expectedFailures="0"/>
  <OverallResultsCases successes="2" failures="1" expectedFailures="0"/>
</Catch>
