<testsuite><testcase name="a
b"/></testsuite>
