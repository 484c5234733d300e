double read_level(void);
void set_pump(int is_on);
