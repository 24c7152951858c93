<?xml version='1.0'?>
<testsuites><testsuite name='s'><testcase classname='c' name='a' file='f' line='1'><failure message='m'>x</failure></testcase><testcase name='b'><skipped/></testcase><testcase name='e'><error/></testcase></testsuite></testsuites>
