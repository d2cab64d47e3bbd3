# The films' sounds, from formulas. `make -C assets` needs only ffmpeg.

SYNTHESISE = ffmpeg -loglevel error -y -f lavfi -i
PLAIN = -fflags +bitexact -flags +bitexact -map_metadata -1

all: chord.ogg pulse.flac siren.flac smash.ogg thud.ogg wind.ogg

# The two loops hold a whole number of cycles, and FLAC adds no gap.
siren.flac: Makefile
	$(SYNTHESISE) "aevalsrc='0.8*tanh(2*sin(2*PI*620*t-290*cos(2*PI*t/1.6)))':d=1.6:s=12000" -sample_fmt s16 $(PLAIN) $@

pulse.flac: Makefile
	$(SYNTHESISE) "aevalsrc='0.9*tanh(2*sin(2*PI*55*t))*exp(-7*mod(t,0.34))*min(1,200*mod(t,0.34))*min(1,50*(0.34-mod(t,0.34)))*(1-0.4*gt(t,0.34))':d=1.36:s=8000" -sample_fmt s16 $(PLAIN) $@

wind.ogg: Makefile
	$(SYNTHESISE) "anoisesrc=d=9:c=brown:r=16000:seed=1,bandpass=f=260:w=400:t=h,volume='2+sin(2*PI*t/9)+0.6*sin(2*PI*t/3)':eval=frame" -q:a 1 $(PLAIN) $@

# A crack, a slowed boom, and three trains of chimes, each of whose notes has a pitch of its own.
CHIME = sin(2*PI*(1800+4200*mod(floor(t/$1)*0.618,1))*t)*exp(-22*mod(t,$1))
smash.ogg: Makefile
	$(SYNTHESISE) "aevalsrc='0.6*(2*random(0)-1)*exp(-4*t)+0.5*sin(2*PI*(38*t+14*(1-exp(-3*t))))*exp(-0.9*t)+0.12*($(call CHIME,0.131)+$(call CHIME,0.197)+$(call CHIME,0.311))*exp(-0.3*t)':d=11:s=22050,aecho=0.8:0.8:170|410:0.35|0.2,afade=out:st=8:d=3" -q:a 1 $(PLAIN) $@

thud.ogg: Makefile
	$(SYNTHESISE) "aevalsrc='0.8*sin(2*PI*(48*t+4*(1-exp(-25*t))))*exp(-6*t)+0.2*(2*random(0)-1)*exp(-30*t)':d=1.2:s=16000" $(PLAIN) $@

chord.ogg: Makefile
	$(SYNTHESISE) "aevalsrc='0.2*(sin(2*PI*73.4*t)+sin(2*PI*110*t)+sin(2*PI*147.2*t)+0.7*sin(2*PI*220.5*t)+0.5*sin(2*PI*370*t))*pow(sin(PI*t/7.5),2)':d=7.5:s=16000" $(PLAIN) $@
