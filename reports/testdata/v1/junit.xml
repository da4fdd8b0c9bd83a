<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="drydock.native" tests="5" failures="1" errors="2" time="61.500">
  <testsuite name="drydock.native" tests="5" failures="1" errors="2" time="61.500" skipped="1" timestamp="2026-01-02T03:04:05Z">
    <properties>
      <property name="toolVersion" value="v0.1.0"></property>
      <property name="kubernetesVersion" value="v1.37.2"></property>
      <property name="suiteVersion" value="v0.1.0"></property>
    </properties>
    <testcase name="a/error It holds." classname="drydock.native" time="1.000">
      <error message="set-up failed">set-up failed</error>
    </testcase>
    <testcase name="a/failed It holds." classname="drydock.native" time="30.250">
      <failure message="first line&#xA;second &lt;line&gt;">first line&#xA;second &lt;line&gt;</failure>
      <system-out>Evidence: evidence/a-failed</system-out>
    </testcase>
    <testcase name="a/not-run It holds." classname="drydock.native" time="0.000">
      <error message="the run was interrupted">the run was interrupted</error>
    </testcase>
    <testcase name="a/passed It holds." classname="drydock.native" time="30.125"></testcase>
    <testcase name="a/unsupported It holds." classname="drydock.native" time="0.000">
      <skipped message="the tool does not declare: ssh">the tool does not declare: ssh</skipped>
    </testcase>
  </testsuite>
</testsuites>
