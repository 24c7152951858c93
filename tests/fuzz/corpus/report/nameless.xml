<testsuites><testcase/></testsuites>
