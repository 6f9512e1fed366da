<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE adag [<!ENTITY two "2">]>
<adag>
<job id="a" runtime="&two;"><uses file="x" link="output" size="5"/><uses name="y" link="inout"/></job>
<job id="b"><profile key="runtime">3.5</profile><uses file="x" link="input" size="1"/></job>
<job id="c" runtime="1"/>
<child ref="b"><parent ref="a"/></child><child ref="c"><parent ref="a"/></child>
</adag>
