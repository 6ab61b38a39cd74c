roles:
  teacher: [Okonkwo]
  student: [Zebedee]
other_speakers: student
