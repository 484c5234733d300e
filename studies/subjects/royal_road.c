/* A royal road: the last branch needs eight blocks to be right, and a block counts only once it is whole. */

struct row {
    unsigned a : 2, b : 2, c : 2;
};

struct panel {
    struct row rows[8];
};

int is_unlocked(struct panel panel)
{
    int whole = 0;
    for (int i = 0; i < 8; i++) {
        /* No comparison, or the search would be told how near each block is. */
        unsigned code = panel.rows[i].a | panel.rows[i].b << 2 | panel.rows[i].c << 4;
        whole += (int)(1ull << 0x27 >> code & 1);
    }
    if (whole == 8)
        return 1;
    return 0;
}
