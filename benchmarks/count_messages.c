/* Preloaded into a run, this counts what each rank sends, HYPRE included, and prints it at the end.
 */
#include <mpi.h>
#include <stdio.h>

static struct {
    double messages, bytes, collectives;
} sent;

static void count_message(int count, MPI_Datatype type)
{
    int size;
    PMPI_Type_size(type, &size);
    sent.messages++;
    sent.bytes += (double)count * size;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    count_message(count, datatype);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    count_message(count, datatype);
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    sent.collectives++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    int ranks;
    PMPI_Comm_size(comm, &ranks);
    for (int rank = 1; rank < ranks; rank++)
        count_message(sendcount, sendtype);
    return PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Finalize(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("sent by %d: %.0f messages, %.0f bytes, %.0f reductions\n", rank, sent.messages,
           sent.bytes, sent.collectives);
    return PMPI_Finalize();
}
