<fcd-export><timestep time="1.00"><vehicle id="0" x="1" y="2"/></timestep>
<timestep time="00:01:00"><person id="0" x="500" y="6"/><vehicle id="0" x="3" y="4"/></timestep></fcd-export>
