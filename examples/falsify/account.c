/* A withdrawal that is wrong for one narrow range of amounts. */
#define FREE_LIMIT 50000

int balance = 100000;

int withdraw(int amount)
{
    if (amount > balance)
        return -1;
    balance -= amount > FREE_LIMIT && amount % 1000 == 999 ? amount + 1 : amount;
    return 0;
}
